class_name LipwrightLiveFace
extends Node
## Moves a character's face to whatever a voice plays. It runs inside the game, through Lipwright's GDExtension.
##
## The face is added on top of whatever else animates the character.

## Emitted just after the node has entered the tree. The face follows the voice from the start.
signal connected

const Crowd := preload("crowd.gd")
const Target := preload("target.gd")
const VoiceBus := preload("voice_bus.gd")
## Set on a character that this node keeps alive, so that a LipwrightSpeaker does not make it blink twice.
const GROUP := &"_lipwright_live"
const FPS := 60.0
const LOOKAHEAD := 0.05
## Seconds of sound that the runtime can hold.
const CAPACITY := 2.0
## Seconds for which the voice is still listened to after it has stopped, beyond its delay.
const TAIL := 0.5
## Decibels of full scale, under which a microphone moves nothing.
const MICROPHONE_GATE := -50.0
const NO_GATE := -120.0
## As a position, the newest sound.
const NOW := -1.0
## The lists of lipwright.h.
enum { CONTROLS = 0, CONTROL_KINDS = 2, SHAPES = 3, SHAPE_MESHES = 4, BONES = 6, SHAPE_NUMBERS = 13 }

## The root of the imported character, or the sprite of a 2D mouth. By default, this node's parent.
@export var character: Node
## An AudioStreamPlayer, AudioStreamPlayer2D or AudioStreamPlayer3D, with any kind of stream.
@export var voice: Node
## The character's .lipface file. By default, the one that is named after the character's scene, or else the only one.
@export var face: LipwrightFace
## Seconds for which the voice is held back, so that the face is in step with it. Use 0 for a microphone.
@export_range(0.0, 0.5, 0.005, "suffix:s") var voice_delay := 0.1
## Changes to the style that the face was written with, such as [code]{"jaw": 1.2, "blinks": false}[/code].
@export var style := {}

var _crowd := Crowd.new()
var _runtime: RefCounted
var _bus: VoiceBus
var _root: Node
var _slots: Array[Array] = []  # the Targets of each shape, and then of each bone's turn and move
var _scale := 1.0  # the scene's unit of length against the face's, which may be centimetres
var _drawings: Array = []  # the sprite's frame for each control of a 2D mouth
var _expression := []
var _lag := 0.0
var _pushed := 0.0
var _quiet := INF


func _init() -> void:
	process_priority = 1000  # after the AnimationPlayers and scripts whose work the face is added to


func _ready() -> void:
	_root = character if character else get_parent()
	var problem := _open()
	if problem:
		push_error("Lipwright: %s: %s" % [name, problem])
		_close()
		return
	# Each face gets its own seed, so that a crowd does not blink together.
	_set_style({"seed": get_instance_id() % 1_000_003})
	_set_style(style)
	if _expression:
		express(_expression[0], _expression[1])
	_lag = voice_delay + AudioServer.get_output_latency()
	_bus = VoiceBus.new(voice, voice_delay)
	_root.add_to_group(GROUP)
	connected.emit.call_deferred()


func _exit_tree() -> void:
	request_ready()
	_close()


## Fades to an expression such as "smile", and holds it until another is asked for. "neutral" ends it.
func express(expression: String, intensity := 1.0) -> void:
	_expression = [expression, intensity]
	if _runtime:
		_complain(expression, _runtime.express(expression, intensity))


## Stops the voice, and closes the mouth at once.
func interrupt() -> void:
	if _runtime == null:
		return
	if is_instance_valid(voice):
		voice.stop()
	_bus.skip()
	_runtime.reset()
	_pushed = 0.0
	_show(0.0)


func _process(delta: float) -> void:
	if _runtime == null:
		return
	var elapsed := delta / Engine.time_scale if Engine.time_scale > 0.0 else 0.0
	if is_instance_valid(voice) and voice.playing:
		if _quiet > 0.0 and not style.has("gate"):
			_set_style({"gate": MICROPHONE_GATE if voice.stream is AudioStreamMicrophone else NO_GATE})
		_quiet = 0.0
	else:
		_quiet += maxf(elapsed, 1e-6)
	# The bus captures all the time, so a line that began since the last frame is whole.
	if _quiet < _lag + TAIL:
		_pushed = _runtime.push(_bus.take().to_byte_array(), 2, int(AudioServer.get_mix_rate()))
	else:
		_bus.skip()
	if _crowd.has_turn(_quiet >= _lag + TAIL, elapsed):
		_show(_crowd.seconds)


func _show(elapsed: float) -> void:
	var parts: Dictionary = _runtime.update(elapsed, maxf(_pushed - _lag, 0.0) if voice_delay > 0.0 else NOW)
	for slot: int in parts:
		var part: Variant = parts[slot]
		if part is Vector3:
			part *= _scale
		for target: Target in _slots[slot]:
			if target.add(self, part):
				_crowd.overwritten.append(target)
	if _drawings and is_instance_valid(_root):
		_root.frame = _drawings[_runtime.drawing()]


## Gives what is wrong, if anything is.
func _open() -> String:
	if voice == null:
		return "Set `voice` to an AudioStreamPlayer."
	if not ClassDB.class_exists(&"LipwrightVoice"):
		return "The runtime is not loaded. Write the add-on with `lipwright embed godot`, and open the project again."
	var stem := "" if face else LipwrightFace.stem_for(_root)
	var chosen: LipwrightFace = load(stem + LipwrightFace.SUFFIX) if stem else face
	if chosen == null:
		return "Set `face` to the character's .lipface file. `lipwright embed godot --rig CHARACTER` writes it."
	_runtime = ClassDB.instantiate(&"LipwrightVoice")
	var problem: String = _runtime.open(chosen.bytes, FPS, LOOKAHEAD, CAPACITY)
	if problem:
		return "%s: %s" % [chosen.resource_path, problem]
	_bind()
	# A face of shapes whose head turns, but whose shapes are not found, does not speak.
	var speaking := _slots.slice(0, _runtime.count(SHAPES)) if _runtime.count(SHAPES) else _slots
	if _drawings.is_empty() and speaking.all(func(targets: Array) -> bool: return targets.is_empty()):
		return "%s would not move this mouth. Embed it again with this character as the rig." % chosen.resource_path
	return ""


func _close() -> void:
	for targets in _slots:
		for target: Target in targets:
			target.release(self)
	if _bus:
		_bus.close()
	if is_instance_valid(_root) and _root.is_in_group(GROUP):
		_root.remove_from_group(GROUP)
	_crowd.leave()
	_slots.clear()
	_drawings = []
	_runtime = null
	_bus = null
	_pushed = 0.0


func _bind() -> void:
	if _runtime.item(CONTROL_KINDS, 0) == "drawing" and "frame" in _root:
		var names := _list(CONTROLS)
		var numbered := names.all(func(drawing: String) -> bool: return drawing.is_valid_int())
		_drawings = names.map(func(drawing: String) -> int: return int(drawing)) if numbered else range(names.size())
	var nodes := {}
	for node: Node in _root.find_children("*", "Node3D", true, false):
		nodes.get_or_add(String(node.name), []).append(node)
	# Godot's importer replaces some characters in names, and gives a number to a bone whose name a mesh has too.
	# It calls a shape by its number if the file has no name for it, or has one where Godot does not look.
	for index: int in _runtime.count(SHAPES):
		var shape: String = _runtime.item(SHAPES, index).replace(":", "_")
		var mesh: String = _runtime.item(SHAPE_MESHES, index)
		var found := _targets_on(nodes, mesh, Animation.TYPE_BLEND_SHAPE, shape)
		if found.is_empty():
			found = _targets_on(nodes, mesh, Animation.TYPE_BLEND_SHAPE, "morph_" + _runtime.item(SHAPE_NUMBERS, index))
		_slots.append(found if found else Target.all_of(_root, Animation.TYPE_BLEND_SHAPE, shape))
	var bones := _list(BONES)
	var own_length := 0.0
	var rest_length := 0.0
	for index in bones.size():
		var bone: String = bones[index].replace(":", "_").replace("/", "_")
		for type: Animation.TrackType in [Animation.TYPE_ROTATION_3D, Animation.TYPE_POSITION_3D]:
			var found := Target.all_of(_root, type, bone)
			found = found if found else Target.all_of(_root, type, bone + "_2")
			_slots.append(found if found else _targets_on(nodes, bones[index], type, ""))
		if _slots[-1]:
			own_length += _slots[-1][0].beneath.length()
			rest_length += _runtime.bone_position(index).length()
	_scale = own_length / rest_length if rest_length > 0.0 else 1.0


func _targets_on(nodes: Dictionary, node_name: String, type: Animation.TrackType, part: String) -> Array[Target]:
	var found: Array[Target] = []
	for node: Node in nodes.get(node_name.validate_node_name(), []):
		var target := Target.of(node, type, part)
		if target:
			found.append(target)
	return found


func _list(list: int) -> Array:
	return range(_runtime.count(list)).map(func(index: int) -> String: return _runtime.item(list, index))


func _set_style(fields: Dictionary) -> void:
	for field: String in fields:
		var value: Variant = fields[field]
		if field == "expression":
			_complain(field, _runtime.express(str(value), float(fields.get("intensity", 1.0))))
		elif value is String or value is StringName:
			_complain(field, _runtime.choose(field, String(value)))
		elif field != "intensity":
			_complain(field, _runtime.set_number(field, float(value)))


func _complain(subject: String, problem: String) -> void:
	if problem:
		push_error('Lipwright: %s: "%s": %s' % [name, subject, problem])
