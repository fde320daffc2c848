extends RefCounted
## Adds a clip to the pose that a character has, without touching the character's own AnimationTree.

const Target := preload("target.gd")
const ADDED := [Animation.TYPE_BLEND_SHAPE, Animation.TYPE_ROTATION_3D, Animation.TYPE_POSITION_3D]

var _clip: Animation
var _tracks := {}  # the track that drives each Target
var _rests := {}  # the value of each bone's track with the face at rest
var _sprites := {}  # the track that holds each sprite's drawings


## Gives false if the clip has nothing to move under [param character].
func begin(clip: Animation, character: Node) -> bool:
	end()
	_clip = clip
	_rests = clip.get_meta("rests", {}).duplicate()
	for track in clip.get_track_count():
		var type := clip.track_get_type(track)
		var path := clip.track_get_path(track)
		var part := path.get_concatenated_subnames()
		var node := character.get_node_or_null(NodePath(path.get_concatenated_names()))
		if type == Animation.TYPE_VALUE and part == "frame" and node and "frame" in node:
			_sprites[node] = track
		elif type in ADDED:
			_rests.get_or_add(track, clip.track_get_key_value(track, 0))
			# Where the path leads nowhere, every mesh that has the shape will do. So a clip baked for a preset plays on
			# any head, and a clip survives a rearranged scene.
			var named := Target.of(node, type, part) if node else null
			for target: Target in [named] if named else Target.all_of(character, type, part):
				if _tracks.has(target):
					target.release(self)
				else:
					_tracks[target] = track
	return not (_tracks.is_empty() and _sprites.is_empty())


## Shows the clip at [param time]. [param held] scales its first pose, and [param motion] its way from that pose.
## The Targets that the game had written over are put into [param overwritten].
func pose(time: float, held: float, motion: float, overwritten: Array[Target] = []) -> void:
	for target: Target in _tracks:
		if target.add(self, _part(_tracks[target], time, held, motion)):
			overwritten.append(target)
	for sprite: Variant in _sprites:
		if is_instance_valid(sprite):
			sprite.frame = _clip.value_track_interpolate(_sprites[sprite], time)


## Takes the clip off the character. A line's last drawing is the mouth at rest.
func end() -> void:
	for target: Target in _tracks:
		target.release(self)
	_tracks.clear()
	if _sprites:
		pose(_clip.length, 1.0, 1.0)
	_sprites.clear()


func can_fade() -> bool:
	return _sprites.is_empty()


func _part(track: int, time: float, held: float, motion: float) -> Variant:
	var value: Variant = _value(track, time)
	var first: Variant = value if held == motion else _value(track, 0.0)
	if value is Quaternion:
		var turn := Quaternion.IDENTITY.slerp((_rests[track].inverse() * first).normalized(), held)
		return turn if held == motion else turn * Quaternion.IDENTITY.slerp((first.inverse() * value).normalized(), motion)
	if value is Vector3:
		return (first - _rests[track]) * held + (value - first) * motion
	var weight: float = first * held + (value - first) * motion
	return weight if weight else null


func _value(track: int, time: float) -> Variant:
	match _clip.track_get_type(track):
		Animation.TYPE_ROTATION_3D:
			return _clip.rotation_track_interpolate(track, time).normalized()
		Animation.TYPE_POSITION_3D:
			return _clip.position_track_interpolate(track, time)
	return _clip.blend_shape_track_interpolate(track, time)
