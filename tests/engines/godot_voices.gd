extends SceneTree
## Says each line of voices.json, and reports the recording that was found for it.


func _initialize() -> void:
	await process_frame
	var character: Node = load("res://skinned.glb").instantiate()
	root.add_child(character)
	var speaker := LipwrightSpeaker.new()
	character.add_child(speaker)
	var found := []
	for line: Array in JSON.parse_string(FileAccess.get_file_as_string("res://voices.json")):
		speaker.lines = load(line[0]) if line[0] else null
		speaker.folder = line[1]
		found.append(speaker.voice.stream.resource_path if speaker.say(line[2]) else "")
	speaker.stop()
	print("REPORT ", JSON.stringify(found))
	quit()
