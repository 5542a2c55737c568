"""The default rule. It gives a probability to every k, 1 included, and chooses the geometry and the columns.

`preparations` proposes ways to prepare a table, and `propose` the candidates of each. `criteria` measures
them on what `context` holds, `score` makes that `Evidence`, `decide` makes that a `Choice`, and `explain`
has the words. `rule` runs these steps.
"""
