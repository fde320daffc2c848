class_name LipwrightLiveFace
extends Node
## Moves a character's face to whatever a voice plays, through [code]lipwright serve[/code].
##
## The voice is routed through a bus of its own, where it is captured. The face is added on top of whatever else
## animates the character.

## Emitted when the server has answered, and the face begins to follow the voice.
signal connected

const Target := preload("target.gd")
const Stream := preload("live_stream.gd")
## The frames that Godot mixes at a time.
const MIX := 512
## A clock that is more seconds than this from the sound jumps to it. Otherwise it is drawn there.
const JUMP := 0.25
const PULL := 4.0

## The root of the imported character. By default, this node's parent.
@export var character: Node
## An AudioStreamPlayer, AudioStreamPlayer2D or AudioStreamPlayer3D, with any kind of stream.
@export var voice: Node
## Seconds for which the voice is held back, so that the face is in step with it. Use 0 for a microphone.
@export_range(0.0, 0.5, 0.005, "suffix:s") var voice_delay := 0.1
## Fields of Lipwright's Style, such as [code]{"jaw": 1.2, "blinks": false}[/code].
@export var style := {}
@export var port := 8715
## Started with [code]serve[/code] if no server answers. Leave it empty to start none.
@export var command := "lipwright"

var _stream: Stream
var _capture := AudioEffectCapture.new()
var _bus := "Lipwright %d" % get_instance_id()
var _latency := 0.0
var _time := 0.0
var _expression := {}
var _shapes := {}  # for each name, the targets on every mesh that has it


func _init() -> void:
	process_priority = 1000  # after the AnimationPlayers and scripts whose work the face is added to
	_capture.buffer_length = 1.0


func _ready() -> void:
	_find_shapes(character if character else get_parent())
	if voice == null or _shapes.is_empty():
		push_error("Lipwright: %s needs a `voice`, and a `character` with blend shapes." % name)
		return
	var start := {"type": "start", "version": 1, "sample_rate": AudioServer.get_mix_rate(), "channels": 2}
	# Each face gets its own seed, so that a crowd does not blink together.
	start.merge({"encoding": "f32le", "shapes": _shapes.keys(), "style": style.merged({"seed": get_instance_id()})})
	_stream = Stream.new(port, command, start)
	_stream.failed.connect(func(message: String) -> void: push_error("Lipwright: " + message))
	_stream.started.connect(_on_started)
	_latency = AudioServer.get_output_latency()
	_tap()


func _exit_tree() -> void:
	request_ready()
	if _stream == null:
		return
	_stream.close()
	_show([])
	_stream = null
	var bus := AudioServer.get_bus_index(_bus)
	if is_instance_valid(voice):
		voice.bus = AudioServer.get_bus_send(bus)
	AudioServer.remove_bus(bus)


## Fades to an expression such as "smile", and holds it until another is asked for. "neutral" ends it.
func express(expression: String, intensity := 1.0) -> void:
	_expression = {"type": "expression", "name": expression, "intensity": intensity}
	if _stream and _stream.is_ready:
		_stream.send(_expression)


## Stops the voice, and closes the mouth at once.
func interrupt() -> void:
	if _stream == null:
		return
	voice.stop()
	_captured()
	_stream.interrupt()
	_time = -voice_delay - _latency
	_show([])


func _process(delta: float) -> void:
	if _stream == null:
		return
	_stream.hear(_captured())
	_stream.poll(delta)
	# Sound is mixed in bursts, so its own count of seconds would make the face judder.
	var heard := _stream.sent - voice_delay - _latency
	_time += delta / Engine.time_scale if Engine.time_scale > 0.0 else 0.0
	_time = heard if absf(heard - _time) > JUMP else lerpf(_time, heard, minf(PULL * delta, 1.0))
	_show(_stream.weights_at(_time))


func _on_started() -> void:
	if _expression:
		_stream.send(_expression)
	connected.emit()


func _tap() -> void:
	var bus := AudioServer.bus_count
	AudioServer.add_bus()
	AudioServer.set_bus_name(bus, _bus)
	AudioServer.set_bus_send(bus, voice.bus)
	AudioServer.add_bus_effect(bus, _capture)
	if voice_delay > 0.0:
		var delay := AudioEffectDelay.new()
		delay.dry = 0.0
		delay.tap1_delay_ms = 1000.0 * voice_delay
		delay.tap1_level_db = 0.0
		delay.tap1_pan = 0.0
		delay.tap2_active = false
		AudioServer.add_bus_effect(bus, delay)
	voice.bus = _bus


## With surround sound, each pair of speakers puts its block of each mix into the one buffer.
func _captured() -> PackedVector2Array:
	var stride := MIX * AudioServer.get_bus_channels(0)
	var available := _capture.get_frames_available()
	var sound := _capture.get_buffer(available - available % stride)
	if stride == MIX:
		return sound
	var summed := PackedVector2Array()
	for first in range(0, sound.size(), stride):
		var block := sound.slice(first, first + MIX)
		for index in range(MIX, stride):
			block[index % MIX] += sound[first + index]
		summed.append_array(block)
	return summed


func _find_shapes(root: Node) -> void:
	_shapes.clear()
	for node: Node in [root] + root.find_children("*", "MeshInstance3D", true, false):
		if not (node is MeshInstance3D and node.mesh is ArrayMesh):
			continue
		for index: int in node.get_blend_shape_count():
			var shape := String(node.mesh.get_blend_shape_name(index))
			_shapes.get_or_add(shape, []).append(Target.of(node, Animation.TYPE_BLEND_SHAPE, shape))


## With no weights, the character is left as the rest of the game has it.
func _show(weights: Array) -> void:
	for control in _stream.controls.size():
		for target: Target in _shapes.get(_stream.controls[control], []):
			target.add(self, weights[control] if weights and weights[control] else null)
