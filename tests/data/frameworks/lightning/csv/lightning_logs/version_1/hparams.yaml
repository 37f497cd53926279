activation: !!python/name:torch.nn.modules.activation.ReLU ''
betas: !!python/tuple
- 0.9
- 0.99
data: !!python/object/apply:pathlib.PosixPath
- data
- points
lr: 0.05
seed: 0
shape:
  depth:
    encoder: 1
  width: 4
