extends AnimationTree
## Adds a clip to the pose that a character has, without touching the character's own AnimationTree.
##
## The tree is Add2(beneath, TimeSeek(line)). "beneath" is an animation of one key per track, which is kept equal to what
## the rest of the game last did with that shape or bone.

## A whole weight that the game sets must not look like one that was written here.
const CEILING := 0.9999

var _beneath := Animation.new()
var _targets: Array[Target] = []


## A blend shape, a bone or a sprite's frame.
class Target:
	var node: Node
	var type: Animation.TrackType
	var index: int  # of the shape or the bone; -1 where the node itself turns
	var drawings: Animation  # a sprite's track
	var beneath: Variant
	var written: Variant

	func read() -> Variant:
		if type == Animation.TYPE_BLEND_SHAPE:
			return node.get_blend_shape_value(index)
		if type == Animation.TYPE_ROTATION_3D:
			return node.quaternion if index < 0 else node.get_bone_pose_rotation(index)
		return node.frame

	func write(value: Variant) -> void:
		if type == Animation.TYPE_BLEND_SHAPE:
			node.set_blend_shape_value(index, value)
		elif type == Animation.TYPE_VALUE:
			node.frame = value
		elif index < 0:
			node.quaternion = value
		else:
			node.set_bone_pose_rotation(index, value)


func _init() -> void:
	var graph := AnimationNodeBlendTree.new()
	for clip_name in ["beneath", "line"]:
		var player := AnimationNodeAnimation.new()
		player.animation = clip_name
		graph.add_node(clip_name, player)
	graph.add_node("seek", AnimationNodeTimeSeek.new())
	graph.add_node("add", AnimationNodeAdd2.new())
	graph.connect_node("seek", 0, "line")
	graph.connect_node("add", 0, "beneath")
	graph.connect_node("add", 1, "seek")
	graph.connect_node("output", 0, "add")
	tree_root = graph
	callback_mode_process = ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	add_animation_library("", AnimationLibrary.new())


## Gives false if the clip has nothing to move under [param character].
func begin(clip: Animation, character: Node) -> bool:
	end()
	var line := Animation.new()
	line.length = clip.length
	_beneath = Animation.new()
	var bound := {}
	for track in clip.get_track_count():
		for target in _find_targets(clip, track, character):
			var place := [target.node, target.type, target.index]
			if not bound.has(place):
				bound[place] = true
				_bind(target, clip, track, line, character)
	root_node = get_path_to(character)
	get_animation_library("").add_animation("line", line)
	get_animation_library("").add_animation("beneath", _beneath)
	_beneath.set_block_signals(true)  # or each new value would make the tree rebuild its caches
	return not _targets.is_empty()


## Shows the clip's pose at [param time], scaled by [param amount].
func pose(time: float, amount: float) -> void:
	if not _targets.all(func(target: Target) -> bool: return is_instance_valid(target.node)):
		end()
	if _targets.is_empty():
		return
	for track in _targets.size():
		var target := _targets[track]
		if not target.drawings and target.read() != target.written:
			target.beneath = target.read()
			_beneath.track_set_key_value(track, 0, target.beneath)
	set("parameters/seek/seek_request", time)
	set("parameters/add/add_amount", amount)
	advance(0.0)
	for target in _targets:
		if target.drawings:
			target.write(target.drawings.value_track_interpolate(0, time))
		elif target.type == Animation.TYPE_BLEND_SHAPE and target.read() > CEILING:
			target.write(CEILING)
		target.written = target.read()


## Takes the clip off the character.
func end() -> void:
	for target in _targets:
		if is_instance_valid(target.node) and target.read() == target.written:
			target.write(target.beneath)
	_targets.clear()


func can_fade() -> bool:
	return _targets.all(func(target: Target) -> bool: return not target.drawings)


func _bind(target: Target, clip: Animation, track: int, line: Animation, character: Node) -> void:
	var inside := clip.track_get_path(track).get_concatenated_subnames()
	var path := NodePath(str(character.get_path_to(target.node)) + (":" + inside if inside else ""))
	var copy := _targets.size()
	_targets.append(target)
	clip.copy_track(track, line)
	line.track_set_path(copy, path)
	_beneath.add_track(target.type)
	_beneath.track_set_path(copy, path)
	target.beneath = target.read()
	target.written = target.beneath
	if target.type == Animation.TYPE_VALUE:
		# Drawings do not add, so they bypass the tree. The line's last one is the mouth at rest.
		target.drawings = Animation.new()
		target.drawings.length = clip.length
		clip.copy_track(track, target.drawings)
		line.track_set_enabled(copy, false)
		target.beneath = clip.track_get_key_value(track, clip.track_get_key_count(track) - 1)
		_beneath.track_set_enabled(copy, false)
		return
	_beneath.track_insert_key(copy, 0.0, target.beneath)
	if target.type == Animation.TYPE_ROTATION_3D:
		# The tree adds how far a key is from the bone's rest, and a line is at rest on its first key.
		var rest := Quaternion.IDENTITY
		if target.index >= 0:
			rest = target.node.get_bone_rest(target.index).basis.get_rotation_quaternion()
		var shift: Quaternion = rest * clip.track_get_key_value(track, 0).inverse()
		for key in line.track_get_key_count(copy):
			line.track_set_key_value(copy, key, (shift * line.track_get_key_value(copy, key)).normalized())


## What a track names. Failing that, everything in the character that has the track's shape or bone: so a clip baked for
## a preset plays on all the meshes of any head, and a clip survives a rearranged scene.
func _find_targets(clip: Animation, track: int, character: Node) -> Array[Target]:
	var path := clip.track_get_path(track)
	var type := clip.track_get_type(track)
	var inside := path.get_concatenated_subnames()
	var named := _target(character.get_node_or_null(NodePath(path.get_concatenated_names())), type, inside)
	var found: Array[Target] = []
	if named:
		found.append(named)
	elif inside and type in [Animation.TYPE_BLEND_SHAPE, Animation.TYPE_ROTATION_3D]:
		var kind := "MeshInstance3D" if type == Animation.TYPE_BLEND_SHAPE else "Skeleton3D"
		for node in character.find_children("*", kind, true, false):
			var target := _target(node, type, inside)
			if target:
				found.append(target)
	return found


func _target(node: Node, type: Animation.TrackType, inside: String) -> Target:
	var target := Target.new()
	target.node = node
	target.type = type
	target.index = -1
	if type == Animation.TYPE_BLEND_SHAPE and node is MeshInstance3D and node.mesh:
		target.index = node.find_blend_shape_by_name(inside)
	elif type == Animation.TYPE_ROTATION_3D and inside and node is Skeleton3D:
		target.index = node.find_bone(inside)
	elif type == Animation.TYPE_ROTATION_3D and inside.is_empty() and node is Node3D:
		return target
	elif type == Animation.TYPE_VALUE and inside == "frame" and node and "frame" in node:
		return target
	return target if target.index >= 0 else null
