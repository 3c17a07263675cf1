format: 1
requires: {common: restoration-zoo, swift: restoration-zoo}
task: dehaze
name: swift-dehaze
summary: Fast dehazing for real photos, which leaves clear ones alone
model: {type: Swift, width: 16, pivot: 0.85}
data:
  type: Mixture
  parts:
    nyu: {type: SyntheticHaze, validation: 0.015, stamps: 0.06, weight: 0.26}
    sots:
      type: SyntheticHaze
      haziest: 0.11
      relative: false
      density: [1.8, 5.0]
      airlight: [0.78, 1.0]
      jpeg: 0.5
      stamps: 0.08
      weight: 0.15
    clean:
      type: SyntheticHaze
      haziest: 0.11
      relative: false
      density: [0.25, 1.05]
      airlight: [0.78, 1.0]
      jpeg: 0.5
      stamps: 0.08
      validation: 0.015
      weight: 0.11
    nyu+real:
      type: SyntheticHaze
      validation: 0.015
      density: [0.45, 2.6]
      airlight: [0.55, 0.98]
      tint: 0.045
      uneven: 0.35
      dim: 0.3
      linear: 0.45
      noise: 0.016
      jpeg: 0.7
      stamps: 0.08
      weight: 0.12
    clean+real:
      type: SyntheticHaze
      validation: 0.015
      density: [0.45, 2.6]
      airlight: [0.55, 0.98]
      tint: 0.045
      uneven: 0.35
      dim: 0.3
      linear: 0.45
      noise: 0.016
      jpeg: 0.7
      stamps: 0.08
      haziest: 0.11
      weight: 0.21
    dense-haze: {type: PairedFolders, weight: 0.01}
    clean+good:
      type: SyntheticHaze
      validation: 0.015
      haziest: 0.2
      density: [0.0, 0.0]
      stamps: 0.08
      weight: 0.12
    night: {type: GoodPhotos, weight: 0.02}
augment:
  crop: [48, 96]
  scale: [0.7, 1.5]
  reframe: 0.25
  colour: 0.02
losses:
  l1: {type: L1, weight: 1.0}
  ssim: {type: SSIM, weight: 0.15}
  preview: {type: Preview, weight: 1.0}
  need: {type: Need, weight: 0.02}
train:
  steps: 2500
  batch: 24
  optimizer: soap
  lr: 0.0004
  betas: [0.9, 0.98]
  weight_decay: 0.03
  warmup: 0.02
  schedule: linear
  hold: 0.2
  clip: 1.0
  ema: 0.998
  checks: 2
  keep: last
results:
  compute: 7,500 steps in 35.0 minutes, in 1 process(es) on 1 CPU thread(s). Then 12,640 steps in 75 minutes
    of one CPU core, by the prototype. Then 2,500 steps in 9.0 minutes of one CPU core.
  validation: {psnr: 27.1081, ssim: 0.8659}
  scores:
    i_haze: {psnr: 16.96, ssim: 0.74}
    hsts: {psnr: 27.64, ssim: 0.964}
    sots_tenth: {psnr: 28.15, ssim: 0.963}
    reside_indoor: {psnr: 28.73, ssim: 0.951}
    good_photos: {psnr: 80.0, ssim: 1.0}
  leaks: {}
  weights: 6d5e6d4bd3765628
card: {data: 'Synthetic haze over NYU Depth v2 (Silberman et al., ECCV 2012), without RESIDE''s test scenes;
    over the clearer of SOTS''s outdoor photos (Li et al., 2019), with depth recovered from its pairs;
    and over BSDS500 (Arbelaez et al., 2011), samples of ImageNet (Deng et al., 2009) and COCO (Lin et
    al., 2014), and Pexels photos. Also such photos unchanged, and Dense-Haze''s 33 outdoor pairs (Ancuti
    et al., ICIP 2019). Training began from earlier weights, made by a prototype of this trainer, so the
    recipe below is the last stage''s and does not reproduce them alone. Those had also seen Flickr8k
    (Hodosh et al., 2013) and three pairs of O-HAZE (Ancuti et al., 2018), and the photos that this stage
    held out, so its validation score is optimistic.', terms: 'BSDS500 and ImageNet are for non-commercial
    research, and most other sets state no licence, so treat these weights as for non-commercial research.
    The code is Apache-2.0.', limits: 'It has seen little real haze. Dense fog in the distance stays,
    and a photo with a clear foreground may be judged clear. It has not seen haze at night. It trained
    on nine tenths of SOTS outdoor, so it can be scored only on the pictures whose numbers end in 0.',
  license_name: non-commercial-research}
