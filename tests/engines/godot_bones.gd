extends SceneTree
## Says a line of bone poses while the body's animation turns the neck, then waits. Reports the bones on each frame.

var _skeleton: Skeleton3D
var _body := AnimationPlayer.new()


func _initialize() -> void:
	await process_frame
	var character: Node = load("res://skinned.glb").instantiate()
	_skeleton = character.find_child("Skeleton3D")
	var turning := Animation.new()  # by a tenth of a radian a second
	turning.length = 10.0
	turning.track_set_path(turning.add_track(Animation.TYPE_ROTATION_3D), "%s:Neck" % character.get_path_to(_skeleton))
	turning.rotation_track_insert_key(0, 0.0, Quaternion.IDENTITY)
	turning.rotation_track_insert_key(0, 10.0, Quaternion(Vector3.UP, 1.0))
	_body.add_animation_library("", AnimationLibrary.new())
	_body.get_animation_library("").add_animation("turning", turning)
	var speaker := LipwrightSpeaker.new()
	speaker.folder = "res://"
	character.add_child(_body)
	character.add_child(speaker)
	root.add_child(character)
	_body.play("turning")

	var report := {"line": [], "waiting": []}
	speaker.idle = load("res://posed.tres")
	speaker.say("posed", load("res://voices/preset.wav"))
	await process_frame
	await process_frame
	while speaker.is_speaking():
		report.line.append([speaker.time] + _look())
		OS.delay_msec(10)  # the voice plays in real time
		await process_frame
	for frame in 60:
		report.waiting.append(_look())
		await process_frame
	speaker.alive = false
	await create_timer(0.3).timeout
	await process_frame
	await process_frame
	report.still = _look()
	print("REPORT ", JSON.stringify(report))
	quit()


## The jaw's rotation and position, and the neck's rotation apart from the body's.
func _look() -> Array:
	var jaw := _skeleton.get_bone_pose_rotation(_skeleton.find_bone("Jaw"))
	var at := _skeleton.get_bone_pose_position(_skeleton.find_bone("Jaw"))
	var body := Quaternion(Vector3.UP, _body.current_animation_position / 10.0)
	var neck := body.inverse() * _skeleton.get_bone_pose_rotation(_skeleton.find_bone("Neck"))
	return [jaw.x, jaw.y, jaw.z, jaw.w, at.x, at.y, at.z, neck.x, neck.y, neck.z, neck.w]
