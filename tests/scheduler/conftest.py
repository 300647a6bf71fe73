from scheduler_scene import plane, scene, watcher  # noqa: F401
