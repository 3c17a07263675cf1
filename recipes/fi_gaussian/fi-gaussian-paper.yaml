# zoo train fi-gaussian-paper data.root=DIR --out runs/fi-gaussian-paper
summary: Fi-Gaussian at the paper's size, with its seven losses and protocol
task: dehaze
model:
  type: FiGaussian
  width: 64
  block: {type: SRB}
  bottleneck: [FiGS, SRB, FiGS]
data: {type: PairedFolders, validation: 0.1}
augment: {crop: 256, rotate: true, colour: 0.1, mixup: 0.3}
# Eq. 27. The paper gives no weights; docs/fi-gaussian.md says how these were chosen.
losses:
  pixel: {type: Pixel, weight: 1}
  ssim: {type: SSIM, weight: 0.2}
  spectrum: {type: Spectrum, weight: 0.1}
  edge: {type: Laplacian, weight: 0.1}
  gradient: {type: Gradient, weight: 0.1}
  colour: {type: MeanColour, weight: 0.5}
  contrastive: {type: Contrastive, weight: 0.1, network: vgg19.tv_in1k}
train:
  epochs: 1000
  batch: 8
  accumulate: 4
  optimizer: adamw
  weight_decay: 1e-4
  lr: 2e-4
  rates: {stem: 1e-4, encoder: 1e-4}
  warmup: 0.01
  schedule: cosine
  final_lr: 1e-7
  ema: 0.999
  checks: 50
