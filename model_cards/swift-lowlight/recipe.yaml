format: 1
requires: {common: restoration-zoo, swift: restoration-zoo}
task: lowlight
name: swift-lowlight
model: {type: Swift, width: 16}
data:
  type: Mixture
  parts:
    lol: {type: PairedFolders, validation: 0.02, exposure: 0.7, weight: 0.58}
    bsds+dark:
      type: SyntheticDarkness
      night: 0.42
      exposed: [0.45, 0.56]
      weight: 0.19
    nyu+dark:
      type: SyntheticDarkness
      night: 0.15
      backlit: 0.1
      exposed: [0.47, 0.56]
      weight: 0.18
    bsds+good: {type: GoodPhotos, darkest: 0.33, weight: 0.035}
    nyu+good: {type: GoodPhotos, darkest: 0.36, weight: 0.015}
augment:
  crop: 64
  scale: [0.8, 1.2]
  reframe: 0.25
losses:
  l1: {type: L1, weight: 1.0}
  ssim: {type: SSIM, weight: 0.6}
  preview: {type: Preview, weight: 1.0}
train:
  steps: 7500
  batch: 10
  optimizer: soap
  lr: 0.0016
  betas: [0.9, 0.98]
  weight_decay: 0.05
  warmup: 0.01
  schedule: linear
  hold: 0.2
  clip: 1.0
  ema: 0.998
  checks: 4
  keep: last
  seed: 2
summary: Fast low-light restoration for real photos, which leaves good ones alone
results:
  compute: 9,500 steps in 34.1 minutes, in 1 process(es) on 1 CPU thread(s). Then 9,000 steps in 22.4
    minutes, in 1 process(es) on 1 CPU thread(s). Then 7,500 steps in 23.2 minutes, in 1 process(es) on
    1 CPU thread(s).
  validation: {psnr: 26.0908, ssim: 0.8633}
  scores:
    lom-tenth: {psnr: 24.89, ssim: 0.877}
    lol: {psnr: 22.51, ssim: 0.83}
    good_photos: {psnr: 68.98, ssim: 0.999}
  leaks:
    lol: {pictures: 15.0, twins: 14.0, psnr: 15.02, ssim: 0.721}
  weights: bb12eda117ca9fe9
card: {data: 'LOL''s training pairs (Wei, Wang, Yang and Liu, BMVC 2018), with 2% of the scenes held out;
    synthetic darkness over BSDS500 (Arbelaez et al., 2011) and NYU Depth v2 (Silberman et al., ECCV 2012);
    and the same photos unchanged. Compute lists each stage of training, and the recipe below is the last
    one''s.', terms: 'BSDS500 is for non-commercial research and the other sets state no licence, so treat
    these weights as for non-commercial research. The code is Apache-2.0.', limits: 'It chooses the exposure
    itself, and can lift a night that is mostly sky to a grainy grey; lower the strength for those. Its
    denoiser is small, so very dark or heavily compressed photos come out soft or blotchy. A LOL score
    partly measures memory; LOM is another camera, never trained on.', license_name: non-commercial-research}
