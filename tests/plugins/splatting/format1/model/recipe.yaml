format: 1
requires: {common: restoration-zoo, merid-gs: restoration-zoo}
task: lowlight
name: merid-gs
model:
  type: MERID
  width: 4
  blocks: [1, 1, 1]
  decoupling: {type: RetinexDecoupling}
  block:
    type: MERIDBlock
    expansion: 2
    attention: {type: ISFGA}
data: {type: PairedFolders}
augment:
  crop: [80, 120]
  rotate: false
  patches: 4
  scale: [0.35, 1.0]
losses:
  l1: {type: L1, weight: 1.0}
  ssim: {type: SSIM, weight: 0.3}
train:
  steps: 800
  batch: 4
  optimizer: soap
  lr: 0.0008
  schedule: linear
  checks: 2
  betas: [0.9, 0.98]
  warmup: 0.05
  clip: 1.0
  ema: 0.99
summary: Dark photos of a scene to a bright 3D model, by MERID, a Reflection Head and Gaussian splatting
scene:
  type: MeridGS
  head: {type: ReflectionHead}
  head_steps: 800
  references: 10
  pixels: 250000
  gaussians: 60000
  degree: 2
  losses:
    photometric: {type: Photometric, ssim: 0.2, weight: 1.0}
    depth:
      type: L1
      between:
      - [log_depth, log_point_depth]
      weight: 0.02
  steps: 3000
  minutes: 3.5
