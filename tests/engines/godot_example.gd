extends SceneTree
## Runs the example's main scene, and reports how far its jaw opened.


func _initialize() -> void:
	Engine.max_fps = 100
	await process_frame
	var main: Node = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
	root.add_child(main)
	var widest := 0.0
	while main.speaker.is_speaking() and widest <= 0.1:
		await process_frame
		widest = maxf(widest, main.face.get("blend_shapes/jawOpen"))
	main.get_node("Controls/Stop").pressed.emit()
	print("REPORT ", widest)
	quit()
