format: 1
requires: {common: restoration-zoo, swift: restoration-zoo}
task: dehaze
name: swift-dehaze
model: {type: Swift, width: 16, pivot: 0.85}
data:
  type: Mixture
  parts:
    bsds+good: {type: GoodPhotos, darkest: 0.0, weight: 0.05}
    nyu+good: {type: GoodPhotos, darkest: 0.0, weight: 0.03}
    nyu:
      type: SyntheticHaze
      density: [0.5, 1.8]
      weight: 0.54
    bsds:
      type: SyntheticHaze
      density: [0.2, 1.4]
      airlight: [0.78, 1.0]
      jpeg: 0.7
      weight: 0.19
    nyu+real:
      type: SyntheticHaze
      density: [0.3, 1.5]
      airlight: [0.5, 0.85]
      tint: 0.04
      uneven: 0.4
      dim: 0.15
      noise: 0.012
      jpeg: 0.7
      weight: 0.08
    bsds+real:
      type: SyntheticHaze
      density: [0.3, 1.5]
      airlight: [0.5, 0.85]
      tint: 0.04
      uneven: 0.4
      dim: 0.15
      noise: 0.012
      jpeg: 0.7
      weight: 0.09
    dense-haze: {type: PairedFolders, weight: 0.02}
augment:
  crop: 48
  scale: [0.6, 1.2]
  reframe: 0.3
  colour: 0.05
losses:
  l1: {type: L1, weight: 1.0}
  ssim: {type: SSIM, weight: 0.15}
  preview: {type: Preview, weight: 1.0}
train:
  steps: 7500
  batch: 16
  optimizer: soap
  lr: 0.002
  betas: [0.9, 0.98]
  weight_decay: 0.01
  warmup: 0.01
  schedule: linear
  hold: 0.2
  clip: 1.0
  ema: 0.998
  checks: 4
  keep: last
summary: Fast dehazing for real photos, which leaves clear ones alone
results:
  compute: 7,500 steps in 35.0 minutes, in 1 process(es) on 1 CPU thread(s).
  validation: {psnr: 27.3304, ssim: 0.9231}
  scores:
    i_haze: {psnr: 16.81, ssim: 0.731}
    hsts: {psnr: 25.47, ssim: 0.945}
    sots_tenth: {psnr: 26.04, ssim: 0.94}
    reside_indoor: {psnr: 27.08, ssim: 0.941}
    good_photos: {psnr: 80.0, ssim: 1.0}
  leaks: {}
  weights: e6b53cc1babf52d6
card: {data: 'Synthetic haze over 1,158 photos of NYU Depth v2 (Silberman et al., ECCV 2012), without
    RESIDE''s test scenes, and over BSDS500 (Arbelaez et al., 2011); the same photos unchanged; and Dense-Haze''s
    33 outdoor pairs (Ancuti et al., ICIP 2019).', terms: 'BSDS500 is for non-commercial research and
    the other sets state no licence, so treat these weights as for non-commercial research. The code is
    Apache-2.0.', limits: 'It has seen little real haze. Dense fog in the distance stays, and a photo
    with a clear foreground may be judged clear. It has not seen haze at night.', license_name: non-commercial-research}
