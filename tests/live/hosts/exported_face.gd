extends SceneTree
## In an exported pack: reports whether a live face and a waiting speaker find their files, and blink.


func _initialize() -> void:
	await process_frame
	var heads: Array[MeshInstance3D] = []
	for node: Node in [LipwrightLiveFace.new(), LipwrightSpeaker.new(), LipwrightSpeaker.new()]:
		var character: Node = load("res://hero.glb").instantiate()
		node.voice = AudioStreamPlayer.new()
		character.add_child(node.voice)
		character.add_child(node)
		root.add_child(character)
		heads.append(character.find_child("Head"))
	var blinks := []
	for frame in 600:
		await process_frame
		blinks.append(heads.map(func(head: Node) -> float: return head.get("blend_shapes/eyeBlinkLeft")))
	print("REPORT ", JSON.stringify(blinks))
	quit()
