format: 1
requires: {common: restoration-zoo, merid-gs: restoration-zoo}
task: lowlight
name: merid
model:
  type: MERID
  width: 16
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
summary: MERID's 2D network at a width that a CPU can train, finished on large crops
results:
  compute: 2,800 steps in 13.0 minutes, in 1 process(es) on 1 CPU thread(s). Then 400 steps in 2.5 minutes,
    in 1 process(es) on 1 CPU thread(s).
  validation: {psnr: 21.9464, ssim: 0.8086}
  scores:
    lom-tenth: {psnr: 22.02, ssim: 0.885}
    lol: {psnr: 21.52, ssim: 0.828}
    good_photos: {psnr: 14.66, ssim: 0.855}
  leaks:
    lol: {pictures: 15.0, twins: 14.0, psnr: 12.56, ssim: 0.679}
  weights: 5ad6c9bef6f36e9b
card: {data: 'LOL''s training pairs (Wei, Wang, Yang and Liu, BMVC 2018): 461, with 24 held out by scene
    for validation. Compute lists each stage of training, and the recipe below is the last one''s.', terms: 'LOL
    states no licence, so treat these weights as for research. The code is Apache-2.0.', limits: 'Width
    16 with one block at each scale, where the full size has 40. It has seen one data set''s indoor photos,
    and changes good photos too. A LOL score partly measures memory; LOM is another camera, never trained
    on.', license_name: research-only}
