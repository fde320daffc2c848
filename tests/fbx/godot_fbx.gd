extends SceneTree
## Plays each case in cases.json, and reports the tracks that find nothing, the shapes, and where the bones are.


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
	if case.has("resource"):
		player = AnimationPlayer.new()
		character.add_child(player)
		var library := AnimationLibrary.new()
		library.add_animation(case.clip, load(case.resource))
		player.add_animation_library("", library)
	var result := {"names": player.get_animation_list(), "lost": [], "shapes": {}, "bones": {}}
	var animation := player.get_animation(case.clip)
	for track in animation.get_track_count():
		var path := animation.track_get_path(track)
		var node := character.get_node_or_null(NodePath(path.get_concatenated_names()))
		var part := path.get_concatenated_subnames()
		if not node or (node is Skeleton3D and node.find_bone(part) < 0):
			result.lost.append(path)
		elif node is MeshInstance3D and part and node.find_blend_shape_by_name(part) < 0:
			result.lost.append(path)
	var tree: AnimationTree = over_body(character, player, case) if case.has("body") else null
	player.assigned_animation = case.clip
	var last := 0.0
	for time in case.times if result.lost.is_empty() else []:
		if tree:
			tree.advance(time - last)
			last = time
		else:
			player.seek(time, true)
		for mesh: MeshInstance3D in character.find_children("*", "MeshInstance3D", true, false):
			for shape in mesh.get_blend_shape_count():
				var weights: Dictionary = result.shapes.get_or_add(mesh.name, {})
				weights.get_or_add(mesh.mesh.get_blend_shape_name(shape), []).append(mesh.get_blend_shape_value(shape))
		for skeleton: Skeleton3D in character.find_children("*", "Skeleton3D", true, false):
			for bone in skeleton.get_bone_count():
				var turn := skeleton.get_bone_pose_rotation(bone)
				var place := skeleton.get_bone_pose_position(bone)
				var row := [turn.x, turn.y, turn.z, turn.w, place.x, place.y, place.z]
				result.bones.get_or_add(skeleton.get_bone_name(bone), []).append(row)
	character.free()
	return result


## Adds the clip to a body animation that holds the neck turned, as the manual describes.
func over_body(character: Node, player: AnimationPlayer, case: Dictionary) -> AnimationTree:
	var body := Animation.new()
	var track := body.add_track(Animation.TYPE_ROTATION_3D)
	body.loop_mode = Animation.LOOP_LINEAR
	body.track_set_path(track, "%s:Neck" % character.get_path_to(character.find_child("Skeleton3D")))
	body.rotation_track_insert_key(track, 0.0, Quaternion(case.body[0], case.body[1], case.body[2], case.body[3]))
	player.get_animation_library("").add_animation("body", body)
	var graph := AnimationNodeBlendTree.new()
	graph.add_node("add", AnimationNodeAdd2.new())
	for title in ["body", case.clip]:
		var node := AnimationNodeAnimation.new()
		node.animation = title
		graph.add_node(title, node)
		graph.connect_node("add", int(title != "body"), title)
	graph.connect_node("output", 0, "add")
	var tree := AnimationTree.new()
	tree.callback_mode_process = AnimationMixer.ANIMATION_CALLBACK_MODE_PROCESS_MANUAL
	tree.add_animation_library("", player.get_animation_library(""))
	tree.tree_root = graph
	character.add_child(tree)
	tree.set("parameters/add/add_amount", 1.0)
	return tree
