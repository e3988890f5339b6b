"""Running pretrained models: the only package that imports torch or transformers.

`checkpoint` and `names` import neither. Metrics import the rest once `Checkpoint.load` has worked.
"""
