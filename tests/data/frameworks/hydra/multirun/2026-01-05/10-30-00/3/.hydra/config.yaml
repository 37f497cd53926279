seed: 1
optim:
  lr: 0.3
  eps: 1.0e-08
out: runs/${now:%H-%M}
