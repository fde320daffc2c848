extends SceneTree
## Uses the add-on as a game would, in real time, and reports what the face did.

var report := {}


func _initialize() -> void:
	Engine.max_fps = 100
	await process_frame
	var character: Node = load("res://skinned.glb").instantiate()
	root.add_child(character)
	var head: MeshInstance3D = character.find_child("Head")
	var teeth: MeshInstance3D = character.find_child("Teeth")
	var skeleton: Skeleton3D = character.find_child("Skeleton3D")
	var speaker := LipwrightSpeaker.new()
	speaker.lines = load("res://library.tres")
	speaker.folder = "res://voices"
	character.add_child(speaker)
	var ended := []
	speaker.finished.connect(ended.append)
	var look := func() -> Dictionary:
		var turn := skeleton.get_bone_pose_rotation(skeleton.find_bone("Jaw"))
		var pose := {"time": speaker.time, "Jaw": [turn.x, turn.y, turn.z, turn.w], "teeth": teeth.get("blend_shapes/jawOpen")}
		pose.audio = speaker.voice.get_playback_position() if speaker.voice.playing else null
		for shape in ["jawOpen", "mouthSmileLeft", "mouthSmileRight", "mouthPucker"]:
			pose[shape] = head.get("blend_shapes/" + shape)
		return pose

	# A script smiles, and the game's own AnimationTree holds a pucker. The line drives the left smile and the pucker too.
	head.set("blend_shapes/mouthSmileLeft", 0.6)
	head.set("blend_shapes/mouthSmileRight", 0.6)
	var body := pucker(character, head)
	await process_frame
	speaker.say("act1/hello")
	report.starts_together = speaker.voice.playing and speaker.is_speaking()
	report.line = await watch(speaker, look)
	report.after_line = look.call()
	body.free()

	speaker.say("act1/hello")
	speaker.voice.pitch_scale = 0.5
	await reach(speaker, 0.1)
	speaker.voice.stream_paused = true
	var paused_at := speaker.time
	await create_timer(0.15).timeout
	report.drift_while_paused = speaker.time - paused_at
	speaker.voice.stream_paused = false
	head.set("blend_shapes/mouthSmileLeft", 0.1)
	while head.get("blend_shapes/jawOpen") < 0.2 and speaker.is_speaking():
		await process_frame
	report.before_stop = look.call()
	speaker.stop()
	await create_timer(0.2).timeout
	await process_frame
	report.after_stop = look.call()

	speaker.voice.pitch_scale = 2.0
	speaker.say("preset")
	report.preset = await watch(speaker, look)
	report.ended = ended

	var puppet: Node = load("res://puppet.tscn").instantiate()
	root.add_child(puppet)
	var mouth: Sprite2D = puppet.get_node("Mouth")
	var cartoon := LipwrightSpeaker.new()
	cartoon.lines = load("res://sprite.tres")
	puppet.add_child(cartoon)
	cartoon.say("line", load("res://voices/preset.wav"))
	cartoon.voice.pitch_scale = 2.0
	report.sprite = await watch(cartoon, func() -> Array: return [cartoon.time, mouth.frame])
	report.after_sprite = mouth.frame
	print("REPORT ", JSON.stringify(report))
	quit()


func pucker(character: Node, head: Node) -> AnimationTree:
	var held := Animation.new()
	held.loop_mode = Animation.LOOP_LINEAR
	held.track_set_path(held.add_track(Animation.TYPE_BLEND_SHAPE), "%s:mouthPucker" % character.get_path_to(head))
	held.track_insert_key(0, 0.0, 0.2)
	var tree := AnimationTree.new()
	tree.add_animation_library("", AnimationLibrary.new())
	tree.get_animation_library("").add_animation("held", held)
	tree.tree_root = AnimationNodeAnimation.new()
	tree.tree_root.animation = "held"
	character.add_child(tree)
	return tree


func watch(speaker: LipwrightSpeaker, look: Callable) -> Array:
	var seen := []
	while speaker.is_speaking():
		seen.append(look.call())
		await process_frame
	return seen


func reach(speaker: LipwrightSpeaker, time: float) -> void:
	while speaker.time < time:
		await process_frame
