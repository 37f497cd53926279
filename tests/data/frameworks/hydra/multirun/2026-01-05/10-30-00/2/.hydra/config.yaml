seed: 1
optim:
  lr: 0.1
  eps: 1.0e-08
out: runs/${now:%H-%M}
