format: 1
requires: {common: restoration-zoo, glfs: restoration-zoo}
task: lowlight
name: glfs
model: {type: GLFS, width: 16, depth: 2, heads: 4, dropout: 0.0, drop_path: 0.0}
data: {type: PairedFolders}
augment:
  crop: [200, 300]
  patches: 2
  scale: [0.5, 1.0]
losses:
  l1: {type: L1, weight: 1.0}
  ssim: {type: SSIM, weight: 0.3}
train:
  steps: 400
  batch: 2
  optimizer: soap
  lr: 0.0005
  betas: [0.9, 0.98]
  warmup: 0.05
  clip: 1.0
  ema: 0.99
  checks: 2
  schedule: linear
summary: GLFS at a width that a CPU can train, with pairs, finished on large crops
results:
  compute: 1,750 steps in 7.7 minutes, in 1 process(es) on 1 CPU thread(s). Then 400 steps in 6.7 minutes,
    in 1 process(es) on 1 CPU thread(s).
  validation: {psnr: 21.1714, ssim: 0.7975}
  scores:
    lom-tenth: {psnr: 19.89, ssim: 0.834}
    lol: {psnr: 20.94, ssim: 0.816}
    good_photos: {psnr: 19.8, ssim: 0.904}
  leaks:
    lol: {pictures: 15.0, twins: 14.0, psnr: 14.98, ssim: 0.7}
  weights: a7d32d1e4e8e4113
card: {data: 'LOL''s training pairs (Wei, Wang, Yang and Liu, BMVC 2018): 461, with 24 held out by scene
    to choose the weights. The recipe glfs was trained first, and the one below, glfs-finish, started
    from its best weights.', terms: 'LOL states no licence, so treat these weights as for research. The
    code is Apache-2.0.', limits: 'A quarter of the paper''s width, with two blocks. It has seen one data
    set''s indoor photos, and changes good photos too. Instance norm takes every photo to a similar brightness,
    so night skies turn grey. A LOL score partly measures memory; LOM is another camera, never trained
    on.', license_name: research-only}
