format: 1
requires: {common: restoration-zoo, swift: restoration-zoo}
task: lowlight
name: swift-lowlight
summary: Fast low-light restoration for real photos, which leaves good ones alone
model: {type: Swift, width: 16, histogram: true}
data:
  type: Mixture
  parts:
    lol: {type: PairedFolders, validation: 0.02, exposure: 0.5, weight: 0.26}
    sice: {type: PairedFolders, validation: 0.03, weight: 0.09}
    clean:
      type: SyntheticDarkness
      validation: 0.015
      darkest: 0.24
      level: [0.012, 0.33]
      exposed: [0.47, 0.56]
      night: 0.03
      backlit: 0.17
      untouched: 0.3
      stamps: 0.04
      weight: 0.43
    clean+black:
      type: SyntheticDarkness
      validation: 0.015
      darkest: 0.24
      level: [0.0005, 0.007]
      exposed: [0.47, 0.56]
      night: 0.0
      backlit: 0.0
      untouched: 0.0
      stamps: 0.04
      weight: 0.01
    nyu:
      type: SyntheticDarkness
      validation: 0.015
      darkest: 0.24
      level: [0.012, 0.2]
      exposed: [0.47, 0.56]
      night: 0.0
      backlit: 0.0
      untouched: 0.1
      stamps: 0.0
      weight: 0.1
    night:
      type: SyntheticDarkness
      validation: 0.015
      darkest: 0.0
      level: [0.012, 0.33]
      exposed: [0.47, 0.56]
      night: 1.0
      backlit: 0.0
      untouched: 0.2
      stamps: 0.0
      weight: 0.12
augment:
  crop: [48, 128]
  scale: [0.65, 1.7]
  reframe: 0.25
losses:
  l1: {type: L1, weight: 0.7}
  detail: {type: MatchedExposure, ssim: 1.0, weight: 0.7}
  preview: {type: Preview, weight: 1.0}
  need: {type: Need, weight: 0.02}
train:
  steps: 13000
  batch: 24
  optimizer: soap
  lr: 0.0012
  betas: [0.9, 0.98]
  weight_decay: 0.03
  warmup: 0.01
  schedule: linear
  hold: 0.2
  clip: 1.0
  ema: 0.998
  checks: 8
  keep: last
results:
  compute: 9,500 steps in 34.1 minutes, in 1 process(es) on 1 CPU thread(s). Then 9,000 steps in 22.4
    minutes, in 1 process(es) on 1 CPU thread(s). Then 7,500 steps in 23.2 minutes, in 1 process(es) on
    1 CPU thread(s). Then 15,430 steps in 86 minutes of one CPU core, by the prototype. Then 13,000 steps
    in 49.7 minutes of one CPU core.
  validation: {psnr: 25.0323, ssim: 0.848}
  scores:
    lom-tenth: {psnr: 24.95, ssim: 0.896}
    lol: {psnr: 22.38, ssim: 0.835}
    good_photos: {psnr: 53.3, ssim: 0.978}
  leaks:
    lol: {pictures: 15.0, twins: 14.0, psnr: 16.33, ssim: 0.76}
  weights: 2731f8c97fa1aa34
card: {data: 'LOL''s training pairs (Wei, Wang, Yang and Liu, BMVC 2018); SICE''s first part (Cai, Gu
    and Zhang, 2018), with fused exposures as targets; and synthetic darkness over NYU Depth v2 (Silberman
    et al., ECCV 2012), BSDS500 (Arbelaez et al., 2011), samples of ImageNet (Deng et al., 2009) and COCO
    (Lin et al., 2014), and Pexels photos by day and by night. Training began from earlier weights, made
    by a prototype of this trainer, so the recipe below is the last stage''s and does not reproduce them
    alone. Those had also seen Flickr8k (Hodosh et al., 2013) and SOTS''s clear outdoor photos but for
    a tenth (Li et al., 2019), and the photos that this stage held out, so its validation score is optimistic.',
  terms: 'SICE is CC BY-NC 4.0, BSDS500 and ImageNet are for non-commercial research, and most other sets
    state no licence, so treat these weights as for non-commercial research. The code is Apache-2.0.',
  limits: 'It chooses the exposure itself: a very dark photo with no lamps is made as bright as day, and
    a night''s black sky can come out dark grey or khaki. Its denoiser is small, so very dark or heavily
    compressed photos come out soft or blotchy. Fourteen of LOL''s 15 test scenes also occur in its training
    set, so a LOL score partly measures memory; LOM is another camera, never trained on.', license_name: non-commercial-research}
