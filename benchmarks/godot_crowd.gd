extends SceneTree
## Runs a crowd for benchmarks/godot.py. The arguments are the kind of node, the number of characters and the seconds.


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var kind := arguments[0]
	Engine.max_fps = 60
	OS.low_processor_usage_mode_sleep_usec = 1
	await process_frame
	var line := AudioStreamWAV.load_from_file("res://speech.wav", {"compress/mode": 0})
	for index in int(arguments[1]):
		var character: Node = load("res://head.glb").instantiate()
		var voice := AudioStreamPlayer.new()
		voice.stream = line
		character.add_child(voice)
		if not kind.begins_with("bare"):
			var node: Node = LipwrightSpeaker.new() if kind == "speaker" else LipwrightLiveFace.new()
			node.voice = voice
			character.add_child(node)
		root.add_child(character)
		if kind.ends_with("speaking"):
			voice.play(0.1 * index)
	for frame in 120:
		await process_frame
	print("START")
	for frame in int(60 * float(arguments[2])):
		await process_frame
	print("END")
	await create_timer(0.5).timeout
	quit()
