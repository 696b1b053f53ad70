"""Compares Tenon with TFLite's reference kernels on small random models.

Each module in `families/` has a table, FAMILIES, from a name to a function that draws one model
into a Case. The name and a seed fix the model, so a failure can be run again by itself:

    make peers WHAT=differential ARGS="--only conv_2d --seed 17 --keep /tmp/failed"
"""
