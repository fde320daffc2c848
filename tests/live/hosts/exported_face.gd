extends SceneTree
## In an exported pack: a crowd of live faces and speakers waits while a script keeps setting one smile.


func _initialize() -> void:
	await process_frame
	var heads: Array[MeshInstance3D] = []
	for index in 24:
		var node: Node = LipwrightLiveFace.new() if index % 2 else LipwrightSpeaker.new()
		var character: Node = load("res://hero.glb").instantiate()
		node.voice = AudioStreamPlayer.new()
		character.add_child(node.voice)
		character.add_child(node)
		root.add_child(character)
		heads.append(character.find_child("Head"))
	var report := {"blinks": [], "smiles": []}
	heads[1].owner.get_child(-1).express("smile", 0.5)
	for frame in 900:
		await process_frame
		report.blinks.append(heads.map(func(head: Node) -> float: return head.get("blend_shapes/eyeBlinkLeft")))
		report.smiles.append(heads[1].get("blend_shapes/mouthSmileLeft"))
		heads[1].set("blend_shapes/mouthSmileLeft", 0.1)
	print("REPORT ", JSON.stringify(report))
	quit()
