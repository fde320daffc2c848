extends SceneTree
## Says a line under Movie Maker, on a machine that draws slowly, and reports the moment that each frame shows.


func _initialize() -> void:
	await process_frame
	var character: Node = load("res://skinned.glb").instantiate()
	root.add_child(character)
	var speaker := LipwrightSpeaker.new()
	speaker.lines = load("res://library.tres")
	speaker.folder = "res://voices"
	character.add_child(speaker)
	speaker.say("act1/hello")
	var times := []
	for frame in 20:
		await process_frame
		times.append(speaker.time)
		OS.delay_msec(60)
	print("REPORT ", JSON.stringify(times))
	quit()
