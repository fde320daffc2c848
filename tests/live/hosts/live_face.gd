extends SceneTree
## Uses a LipwrightLiveFace as a game would, and reports what the face did.

var _mesh: MeshInstance3D
var _skeleton: Skeleton3D


func _initialize() -> void:
	await process_frame
	var head: Node = load("res://hero.glb").instantiate()
	_mesh = head.find_child("Head")
	_skeleton = head.find_child("Skeleton3D")
	_mesh.set("blend_shapes/cheekPuff", 0.25)
	var voice := AudioStreamPlayer.new()
	voice.stream = AudioStreamWAV.load_from_file("res://speech.wav", {"compress/mode": 0})
	var face := LipwrightLiveFace.new()
	face.voice = voice
	face.style = {"lips": 1, "driver": "phones", "saccades": false}
	head.add_child(voice)
	head.add_child(face)
	head.add_child(LipwrightSpeaker.new())
	root.add_child(head)

	# The line starts on the frame on which the face is made.
	voice.play()
	var report := {"first": await _watch(110)}
	report.waiting = await _watch(300)
	voice.play()
	report.second = await _watch(110)

	voice.play()
	while _weight("jawOpen") < 0.15:
		await process_frame
	face.interrupt()
	report.interrupted = [_look()] + await _watch(20)
	face.express("scowl")
	voice.play()
	while _weight("browDownLeft") < 0.5 or _weight("jawOpen") < 0.15:
		await process_frame
	report.own = _weight("cheekPuff")
	head.remove_child(face)
	report.left = [_look(), _weight("browDownLeft"), voice.bus, AudioServer.bus_count]
	head.add_child(face)
	await face.connected
	await _watch(20)
	report.back = _weight("browDownLeft")
	voice.stop()

	var mouth := Sprite2D.new()
	mouth.hframes = 9
	var cartoon := LipwrightLiveFace.new()
	cartoon.voice = voice.duplicate()
	cartoon.voice.bus = &"Master"
	cartoon.face = load("res://addons/lipwright/rhubarb.lipface")
	mouth.add_child(cartoon.voice)
	mouth.add_child(cartoon)
	root.add_child(mouth)
	var hidden: Node = load("res://hidden.glb").instantiate()
	var numbered := LipwrightLiveFace.new()
	numbered.voice = AudioStreamPlayer.new()
	numbered.voice.stream = voice.stream
	numbered.voice.autoplay = true
	hidden.add_child(numbered.voice)
	hidden.add_child(numbered)
	root.add_child(hidden)
	cartoon.voice.play()
	report.drawings = []
	report.hidden = 0.0
	for frame in 110:
		await process_frame
		report.hidden = maxf(report.hidden, hidden.find_child("Head").get("blend_shapes/morph_1"))
		report.drawings.append(mouth.frame)
	print("REPORT ", JSON.stringify(report))
	quit()


func _weight(shape: String) -> float:
	return _mesh.get("blend_shapes/" + shape)


func _look() -> Array:
	var jaw := _skeleton.find_bone("Jaw")
	var turn := _skeleton.get_bone_pose_rotation(jaw).get_euler().x
	return [_weight("jawOpen"), turn, _skeleton.get_bone_pose_position(jaw).y, _weight("eyeBlinkLeft")]


func _watch(frames: int) -> Array:
	var seen := []
	for frame in frames:
		await process_frame
		seen.append(_look())
	return seen
