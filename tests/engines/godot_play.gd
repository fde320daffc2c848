extends SceneTree
## Plays each case in cases.json with a plain AnimationPlayer, and reports every shape, bone and sprite on every frame.


func _initialize() -> void:
	await process_frame
	var report := {}
	var cases: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://cases.json"))
	for title in cases:
		report[title] = play(cases[title])
	print("REPORT ", JSON.stringify(report, "", false))
	quit()


func play(case: Dictionary) -> Dictionary:
	var character: Node = load(case.scene).instantiate()
	root.add_child(character)
	var player: AnimationPlayer = character.get_node_or_null("AnimationPlayer")
	if case.has("clips"):
		player = AnimationPlayer.new()
		character.add_child(player)
		var library: Resource = load(case.clips)
		if library is Animation:
			var animation: Animation = library
			library = AnimationLibrary.new()
			library.add_animation(animation.resource_name, animation)
		player.add_animation_library("", library)
	player.play(case.clip)
	player.advance(0.0)
	player.advance(0.01)
	var sounds: bool = character.has_node("Voice") and character.get_node("Voice").playing
	player.stop()
	player.assigned_animation = case.clip
	var poses := {}
	for time in case.times:
		player.seek(time, true)
		for node in character.find_children("*", "", true, false):
			var pose := pose_of(node)
			for part in pose:
				poses.get_or_add(node.name, {}).get_or_add(part, []).append(pose[part])
	var animation := player.get_animation(case.clip)
	var result := {"poses": poses, "sounds": sounds, "length": animation.length, "loops": animation.loop_mode}
	result.names = player.get_animation_list()
	character.free()
	return result


func pose_of(node: Node) -> Dictionary:
	var pose := {}
	if node is MeshInstance3D:
		for shape in node.get_blend_shape_count():
			pose[node.mesh.get_blend_shape_name(shape)] = node.get_blend_shape_value(shape)
	elif node is Skeleton3D:
		for bone in node.get_bone_count():
			var turn: Quaternion = node.get_bone_pose_rotation(bone)
			pose[node.get_bone_name(bone)] = [turn.x, turn.y, turn.z, turn.w]
	elif node is Sprite2D:
		pose["frame"] = node.frame
	elif node is Node3D:
		pose["rotation"] = [node.quaternion.x, node.quaternion.y, node.quaternion.z, node.quaternion.w]
	return pose
