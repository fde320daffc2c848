class_name LipwrightSpeaker
extends Node
## Makes a character say lines that Lipwright baked.
##
## The face follows the voice's clock, and is added on top of whatever else animates the character. Between lines, it
## blinks and shifts.

## Emitted when a line has ended or was stopped.
signal finished(line_id: String)

const Crowd := preload("crowd.gd")
const Overlay := preload("overlay.gd")
const PREFIX := "dialogue_"
const VOICE_SUFFIXES := ["wav", "ogg", "mp3"]
## The audio clock jitters. A step back of more seconds than this is a seek.
const JITTER := 0.1
## A voice that falls silent more seconds than this before its end was stopped.
const CUT_SHORT := 0.25
## Seconds in which the idle clip gives way to a line, and comes back.
const IDLE_FADE := 0.25
const IDLE_SUFFIX := ".idle.tres"
## Steps of this share of a loop keep any number of places far apart.
const GOLDEN_SECTION := 0.618034

static var _next_place := 0.0

## The root of the imported character, or the mouth's sprite. By default, this node's parent.
@export var character: Node
## The library that [code]--format godot-library[/code] writes.
@export var lines: AnimationLibrary
## Holds the recordings, and LINE_ID.tres for lines that are not in [member lines].
@export_dir var folder := ""
## An AudioStreamPlayer, AudioStreamPlayer2D or AudioStreamPlayer3D. By default, one is made.
@export var voice: Node
## Seconds of latency beyond what the audio driver reports, as with a television or wireless headphones.
@export_range(-0.5, 0.5, 0.005, "suffix:s") var extra_latency := 0.0
## Seconds that the face takes to come to rest after [method stop].
@export_range(0.0, 0.5, 0.01, "suffix:s") var release := 0.08
## Keeps the face alive between lines.
@export var alive := true
## The looping clip that does so. By default, the one that [code]lipwright embed godot[/code] wrote for the character.
@export var idle: Animation

## The moment of the line, in seconds, that the face shows.
var time := 0.0

var _crowd := Crowd.new()
var _overlay := Overlay.new()
var _idle_overlay := Overlay.new()
var _idle_clip: Animation  # null until the first frame, when the character is whole
var _idle_time := 0.0
var _idle_amount := 0.0
var _idle_motion := 0.0
var _line_id := ""
var _speaking := false
var _length := 0.0
var _latency := 0.0
var _amount := 0.0
var _first_frame := 0
var _filming := OS.has_feature("movie")


func _init() -> void:
	# After the AnimationPlayers, AnimationTrees and scripts whose work the line is added to.
	process_priority = 1000


func _exit_tree() -> void:
	stop()
	_rest()
	_idle_overlay.end()
	_crowd.leave()
	_idle_clip = null


## Starts the voice and the face on this frame, in place of any line that is being said.
## The voice is [param stream], or else the clip's audio track, or else the recording that the line was baked from.
## Gives false, and logs the reason, if the line cannot be said.
func say(line_id: String, stream: AudioStream = null) -> bool:
	var clip := _find_clip(line_id)
	if clip == null:
		push_error('Lipwright: the line "%s" is in neither `lines` nor `folder`.' % line_id)
		return false
	if stream == null:
		stream = _find_voice(line_id, clip)
	if stream == null:
		push_error('Lipwright: the line "%s" has no voice. Set `folder`, or pass a stream.' % line_id)
		return false
	if _speaking:
		_speaking = false
		voice.stop()
	if not _overlay.begin(clip, character if character else get_parent()):
		push_error('Lipwright: the line "%s" would move nothing. Bake it with this character as the rig.' % line_id)
		return false
	if voice == null:
		voice = AudioStreamPlayer.new()
		add_child(voice, false, INTERNAL_MODE_BACK)
	_line_id = line_id
	_length = clip.length
	_latency = AudioServer.get_output_latency()  # too slow to ask on every frame
	_speaking = true
	_amount = 1.0
	_first_frame = Engine.get_process_frames()
	time = 0.0
	voice.stream = stream
	voice.play()
	_overlay.pose(time, _amount, _amount)
	if _idle_clip:
		_stay_alive(0.0)
	return true


## Silences the voice, and brings the face to rest.
func stop() -> void:
	if not _speaking:
		return
	_speaking = false
	if is_instance_valid(voice):
		voice.stop()
	if release == 0.0 or not _overlay.can_fade():
		_rest()
	finished.emit(_line_id)


func is_speaking() -> bool:
	return _speaking


func _process(delta: float) -> void:
	if _speaking:
		_follow_voice(delta)
	elif _amount > 0.0:
		_amount -= delta / release
		if _amount <= 0.0:
			_rest()
	if _amount > 0.0:
		_overlay.pose(time, _amount, _amount)
	if (alive or _idle_amount > 0.0) and _crowd.has_turn(alive and _idle_motion == 1.0 and not _speaking, delta):
		_stay_alive(_crowd.seconds)


func _stay_alive(delta: float) -> void:
	var root := character if character else get_parent()
	if _idle_clip == null or (idle and idle != _idle_clip):
		_idle_clip = idle if idle else _find_idle(root)
		_idle_overlay.begin(_idle_clip, root)
		# Each character is at its own place in the loop, so that a crowd does not blink together.
		_idle_time = _idle_clip.length * _next_place
		_next_place = fmod(_next_place + GOLDEN_SECTION, 1.0)
	var wanted := alive and not root.is_in_group(LipwrightLiveFace.GROUP)
	if (wanted or _idle_amount > 0.0) and _idle_overlay.can_fade():
		_idle_amount = move_toward(_idle_amount, float(wanted), delta / IDLE_FADE)
		_idle_motion = move_toward(_idle_motion, float(not _speaking), delta / IDLE_FADE)
		_idle_time = fmod(_idle_time + delta, _idle_clip.length)
		# Both clips hold the face at rest, which shuts a mouth that was modelled open. That must show once, at all times.
		_idle_overlay.pose(_idle_time, _idle_amount * (1.0 - _amount), _idle_amount * _idle_motion, _crowd.overwritten)


## The add-on's own clip is for any head with ARKit's shapes.
func _find_idle(root: Node) -> Animation:
	var own := LipwrightFace.stem_for(root) + IDLE_SUFFIX
	return load(own) if ResourceLoader.exists(own) else preload("idle.tres")


func _follow_voice(delta: float) -> void:
	if voice.stream_paused:
		return
	if _filming and voice.playing:
		# Movie Maker mixes a frame's sound after drawing it, however long the drawing takes, and has no latency.
		if Engine.get_process_frames() > _first_frame:
			time += delta / maxf(Engine.time_scale, 1e-6) * voice.pitch_scale
		if absf(voice.get_playback_position() - time) > JITTER:
			time = voice.get_playback_position()
	elif voice.playing:
		var ahead: float = AudioServer.get_time_since_last_mix() - _latency - extra_latency
		var heard: float = maxf(voice.get_playback_position() + ahead * voice.pitch_scale, 0.0)
		if heard > time or heard < time - JITTER:
			time = heard
	elif time + _latency + extra_latency + delta < voice.stream.get_length() - CUT_SHORT:
		stop()
		return
	else:
		time += delta  # the mixer is done, but the last of the voice is still on its way to the ear
	if time >= _length:
		_speaking = false
		_rest()
		finished.emit(_line_id)


func _rest() -> void:
	_amount = 0.0
	_overlay.end()


func _find_clip(line_id: String) -> Animation:
	if lines:
		# A library is named after a folder, a language or a speaker, and its clips' names leave those out.
		var shelf := lines.resource_path.get_basename().to_lower().split("/")
		var parts := Array(line_id.get_base_dir().split("/", false))
		parts = parts.filter(func(part: String) -> bool: return part.to_lower() not in shelf) + [line_id.get_file()]
		for clip_name: String in [PREFIX + line_id, PREFIX + "/".join(parts)]:
			for forbidden in "/:,[":
				clip_name = clip_name.replace(forbidden, "_")
			if lines.has_animation(clip_name):
				return lines.get_animation(clip_name)
	return _load(line_id + ".tres") as Animation


func _find_voice(line_id: String, clip: Animation) -> AudioStream:
	for track in clip.get_track_count():
		if clip.track_get_type(track) == Animation.TYPE_AUDIO:
			return clip.audio_track_get_key_stream(track, 0)
	# The clip names its recording by a path from the project's root, or from the clip's own file. It may have been
	# moved or translated since, so `folder` is searched first, for ever shorter ends of that path.
	var recording: String = clip.get_meta("voice", "")
	var parts := recording.trim_prefix("res://").get_basename().split("/", false)
	var stems := range(parts.size()).map(func(first: int) -> String: return "/".join(parts.slice(first)))
	stems.insert(maxi(stems.size() - 1, 0), line_id)
	for stem: String in stems:
		for suffix in VOICE_SUFFIXES:
			var stream := _load(stem + "." + suffix) as AudioStream
			if stream:
				return stream
	if not recording.begins_with("res://"):
		recording = clip.resource_path.get_slice("::", 0).get_base_dir().path_join(recording).simplify_path()
	if recording.get_extension().to_lower() in VOICE_SUFFIXES and ResourceLoader.exists(recording):
		return load(recording) as AudioStream
	return null


func _load(file: String) -> Resource:
	var path := folder.path_join(file)
	# A resource can hold a script, so an ID must not lead out of the folder.
	if folder.is_empty() or ".." in file.replace("\\", "/").split("/") or not ResourceLoader.exists(path):
		return null
	return load(path)
