format: 1
requires: {common: restoration-zoo, fi-gaussian: restoration-zoo}
task: dehaze
name: fi-gaussian
model:
  type: FiGaussian
  width: 8
  block: {type: SRB}
  bottleneck:
  - {type: FiGS}
  - {type: SRB}
  - {type: FiGS}
data:
  type: Mixture
  parts:
    nyu:
      type: SyntheticHaze
      density: [0.5, 1.8]
      weight: 0.68
    bsds:
      type: SyntheticHaze
      density: [0.2, 1.4]
      airlight: [0.78, 1.0]
      jpeg: 0.5
      weight: 0.32
augment:
  crop: [112, 160]
  rotate: false
  colour: 0.04
  mixup: 0.0
  patches: 4
  scale: [0.3, 1.0]
losses:
  pixel: {type: Pixel, weight: 1.0}
  ssim: {type: SSIM, weight: 0.2}
  spectrum: {type: Spectrum, weight: 0.1}
  edge: {type: Laplacian, weight: 0.1}
  gradient: {type: Gradient, weight: 0.1}
  colour: {type: MeanColour, weight: 0.5}
train:
  batch: 4
  accumulate: 1
  optimizer: soap
  weight_decay: 0.0001
  lr: 0.0012
  warmup: 0.02
  schedule: linear
  final_lr: 1.0e-07
  ema: 0.995
  checks: 2
  steps: 2592
  betas: [0.9, 0.98]
  clip: 1.0
  hold: 0.2
  seed: 1
summary: Fi-Gaussian at a width that a CPU can train, finished on large crops
results:
  compute: 3,000 steps in 26.0 minutes, in 1 process(es) on 1 CPU thread(s). Then 2,592 steps in 22.0
    minutes, in 1 process(es) on 1 CPU thread(s).
  validation: {psnr: 23.7792, ssim: 0.9078}
  scores:
    i_haze: {psnr: 13.89, ssim: 0.609}
    hsts: {psnr: 24.23, ssim: 0.94}
    sots_tenth: {psnr: 21.96, ssim: 0.896}
    reside_indoor: {psnr: 24.46, ssim: 0.918}
    good_photos: {psnr: 20.86, ssim: 0.831}
  leaks: {}
  weights: 459c8189404c2361
card: {data: 'Synthetic haze over 1,158 photos of NYU Depth v2 (Silberman et al., ECCV 2012), without
    RESIDE''s test scenes, and over BSDS500 (Arbelaez et al., 2011). 3% of the scenes were held out to
    choose the weights. Compute lists each stage of training, and the recipe below is the last one''s.',
  terms: 'BSDS500 is for non-commercial research and the other sets state no licence, so treat these weights
    as for non-commercial research. The code is Apache-2.0.', limits: 'An eighth of the paper''s width,
    without the contrastive loss. It has seen only white, synthetic haze, so it can make real, coloured
    haze worse, and it changes clear photos too.', license_name: non-commercial-research}
