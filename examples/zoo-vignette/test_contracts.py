from zoo_vignette.components import Charbonnier, Vignette

import zoo


def test_the_components_keep_their_contracts():
    zoo.testing.check(Vignette)
    zoo.testing.check(Charbonnier)
