extends RefCounted
## A bus of its own for one audio player, which feeds the bus that the player had. It captures the sound, then delays it.

## The frames that Godot mixes at a time.
const MIX := 512

var _player: Node
var _name := "Lipwright %d" % get_instance_id()
var _capture := AudioEffectCapture.new()


func _init(player: Node, delay_seconds: float) -> void:
	_player = player
	_capture.buffer_length = 1.0
	var bus := AudioServer.bus_count
	AudioServer.add_bus()
	AudioServer.set_bus_name(bus, _name)
	AudioServer.set_bus_send(bus, player.bus)
	AudioServer.add_bus_effect(bus, _capture)
	if delay_seconds > 0.0:
		var delay := AudioEffectDelay.new()
		delay.dry = 0.0
		delay.tap1_delay_ms = 1000.0 * delay_seconds
		delay.tap1_level_db = 0.0
		delay.tap1_pan = 0.0
		delay.tap2_active = false
		AudioServer.add_bus_effect(bus, delay)
	player.bus = _name


func close() -> void:
	var bus := AudioServer.get_bus_index(_name)
	if bus < 0:  # the game has loaded another bus layout
		return
	if is_instance_valid(_player):
		_player.bus = AudioServer.get_bus_send(bus)
	AudioServer.remove_bus(bus)


## The stereo sound since the last call. With surround sound, each pair of speakers puts its block of each mix into the
## one buffer, and those are summed.
func take() -> PackedVector2Array:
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


## Drops the sound since the last call. With surround sound, no block may be split from its mix.
func skip() -> void:
	if AudioServer.get_bus_channels(0) == 1:
		_capture.clear_buffer()
	else:
		var available := _capture.get_frames_available()
		_capture.get_buffer(available - available % (MIX * AudioServer.get_bus_channels(0)))
