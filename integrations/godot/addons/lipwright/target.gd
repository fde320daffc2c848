extends RefCounted
## A blend shape, or the rotation or the position of a bone or a node.
##
## It shows what the rest of the game last did with it, plus a part from each of its users. Users share one Target,
## because otherwise each would take the other's part for the game's own pose, and the sum would grow on every frame.

const Target := preload("target.gd")
## A whole weight that the game sets must not look like one that was written here.
const CEILING := 0.9999

static var _shared := {}

var node: Node
## What the rest of the game last did with it.
var beneath: Variant

var _type: Animation.TrackType
var _index: int  # of the shape or the bone; -1 where the node itself moves
var _key: Array
var _users := 0
var _parts := {}
var _written: Variant


## The shape or bone [param part] of a node, or the node itself if that is empty. Null if it has no such part.
## Call [method release] when it is no longer needed.
static func of(holder: Node, type: Animation.TrackType, part: String) -> Target:
	var index := -1
	if type == Animation.TYPE_BLEND_SHAPE:
		if holder is MeshInstance3D and holder.mesh:
			index = holder.find_blend_shape_by_name(part)
	elif holder is Skeleton3D and part:
		index = holder.find_bone(part)
	if index < 0 and (part or type == Animation.TYPE_BLEND_SHAPE or not holder is Node3D):
		return null
	var key := [holder.get_instance_id(), type, index]
	if not _shared.has(key):
		_shared[key] = Target.new()
		_shared[key]._bind(holder, type, index, key)
	_shared[key]._users += 1
	return _shared[key]


## As [method of], on every mesh or skeleton of a character that has the part.
static func all_of(character: Node, type: Animation.TrackType, part: String) -> Array[Target]:
	var found: Array[Target] = []
	var kind := "MeshInstance3D" if type == Animation.TYPE_BLEND_SHAPE else "Skeleton3D"
	for holder: Node in [character] + character.find_children("*", kind, true, false) if part else []:
		var target := of(holder, type, part)
		if target:
			found.append(target)
	return found


## Sets a user's part: a weight, a turn about the bone's own axes, or a move. Null takes the part away.
## Gives whether the game had written over the parts.
func add(user: Object, part: Variant) -> bool:
	if part != null:
		_parts[user] = part
	elif not _parts.erase(user):
		return false
	return apply()


func apply() -> bool:
	if not is_instance_valid(node):
		return false
	var value: Variant = _read()
	var overwritten: bool = value != _written
	if overwritten:
		beneath = value
	value = beneath
	for user: Object in _parts:
		value = value * _parts[user] if _type == Animation.TYPE_ROTATION_3D else value + _parts[user]
	if _type == Animation.TYPE_BLEND_SHAPE:
		node.set_blend_shape_value(_index, minf(value, CEILING) if _parts else value)
	elif _type == Animation.TYPE_ROTATION_3D and _index < 0:
		node.quaternion = value
	elif _type == Animation.TYPE_ROTATION_3D:
		node.set_bone_pose_rotation(_index, value)
	elif _index < 0:
		node.position = value
	else:
		node.set_bone_pose_position(_index, value)
	_written = _read()
	return overwritten


func release(user: Object) -> void:
	add(user, null)
	_users -= 1
	if _users == 0:
		_shared.erase(_key)


func _bind(holder: Node, type: Animation.TrackType, index: int, key: Array) -> void:
	node = holder
	_type = type
	_index = index
	_key = key
	beneath = _read()
	_written = beneath


func _read() -> Variant:
	if _type == Animation.TYPE_BLEND_SHAPE:
		return node.get_blend_shape_value(_index)
	if _type == Animation.TYPE_ROTATION_3D:
		return node.quaternion if _index < 0 else node.get_bone_pose_rotation(_index)
	return node.position if _index < 0 else node.get_bone_pose_position(_index)
