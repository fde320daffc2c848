extends SceneTree
## Plays a voice twice on a LipwrightLiveFace, interrupts it the first time, and reports what the jaw did.

var _mesh: MeshInstance3D


func _initialize() -> void:
	Engine.max_fps = 60
	var head: Node = load("res://head.glb").instantiate()
	_mesh = head.find_child("Head")
	_mesh.set_blend_shape_value(_mesh.find_blend_shape_by_name("cheekPuff"), 0.25)
	var voice := AudioStreamPlayer.new()
	voice.stream = AudioStreamWAV.load_from_file("res://voice.wav", {"compress/mode": 0, "edit/loop_mode": 2, "edit/loop_end": -1})
	var face := LipwrightLiveFace.new()
	face.voice = voice
	face.port = int(OS.get_cmdline_user_args()[0])
	face.command = OS.get_cmdline_user_args()[1]
	head.add_child(voice)
	head.add_child(face)
	root.add_child(head)
	await face.connected

	var report := {"before": await _most("jawOpen", 10)}
	voice.play()
	await _until("jawOpen", 0.25)
	face.interrupt()
	report.interrupted = _weight("jawOpen")
	report.after = await _most("jawOpen", 40)
	face.express("scowl")
	voice.play()
	await _until("browDownLeft", 0.9)
	await _until("jawOpen", 0.25)
	report.own = _weight("cheekPuff")
	head.remove_child(face)
	report.left = [_weight("jawOpen"), _weight("browDownLeft"), voice.bus, AudioServer.bus_count]
	voice.stop()
	face.free()
	await create_timer(0.3).timeout
	print("REPORT ", JSON.stringify(report))
	quit()


func _weight(shape: String) -> float:
	return _mesh.get_blend_shape_value(_mesh.find_blend_shape_by_name(shape))


func _until(shape: String, weight: float) -> void:
	while _weight(shape) < weight:
		await process_frame


func _most(shape: String, frames: int) -> float:
	var most := 0.0
	for frame in frames:
		await process_frame
		most = maxf(most, _weight(shape))
	return most
