import torch
from captures import true_scene, true_views
from zoo_plugins.splatting.free_space import FreeSpace

from zoo import Target


def test_fog_is_in_free_space_and_the_scene_is_not():
    scene = true_scene()
    space = FreeSpace([Target.of(view, torch.zeros(3, 48, 64), scene.means) for view in true_views()])
    assert not space.holds(scene).any()
    before_the_wall, at_a_camera, behind_the_wall = [0, 0, -2], (0.95 * true_views()[0].position).tolist(), [0, 0, 2]
    fog = true_scene(3)._replace(
        means=torch.tensor([before_the_wall, at_a_camera, behind_the_wall]), scales=torch.full((3, 3), 0.01)
    )
    assert space.holds(fog).tolist() == [True, True, False]
