format: 1
requires: {common: restoration-zoo, glfs: restoration-zoo}
task: lowlight
name: glfs-unpaired
model:
  type: GLFS
  width: 8
  depth: 2
  heads: 4
  dropout: 0.0
  drop_path: 0.0
  tokenizer: {type: MultiScaleGaussianTokenizer}
  block:
    type: GSViTBlock
    attention: {type: GaussianBiasAttention}
    refinement: {type: GeometryRefinement}
  field: {type: GaussianIlluminationField}
  injection: {type: GainInjection}
data: {type: UnpairedFolders, apart: true}
augment:
  crop: [64, 96]
  scale: [0.16, 0.25]
losses:
  adversarial: {type: Adversarial, weight: 1.0}
  cycle:
    type: L1
    between:
    - [input_cycle, input]
    - [target_cycle, target]
    weight: 10.0
  identity:
    type: L1
    between:
    - [input_identity, input]
    - [target_identity, target]
    weight: 5.0
  ssim:
    type: SSIM
    between:
    - [input_cycle, input]
    - [target_cycle, target]
    weight: 1.5
  exposure: {type: Exposure, of: output, level: 0.55, weight: 6.0}
  dark_exposure: {type: Exposure, of: darkened, level: 0.2, weight: 0.3}
  spatial:
    type: SpatialConsistency
    between:
    - [output, input]
    weight: 1.0
  colour:
    type: ColourAngle
    between:
    - [output, input]
    weight: 4.0
  edge:
    type: LuminanceEdge
    between:
    - [output, input]
    weight: 0.3
  cycle_edge:
    type: LuminanceEdge
    between:
    - [input_cycle, input]
    - [target_cycle, target]
    weight: 0.5
  smooth_output: {type: TotalVariation, of: output, weight: 0.005}
  smooth_illumination: {type: TotalVariation, of: illumination, weight: 1.0}
  smooth_opacity: {type: TotalVariation, of: opacity, weight: 0.5}
train:
  procedure: {type: Cycle, width: 8, history: 50}
  batch: 1
  lr: 0.001
  betas: [0.8, 0.98]
  clip: 1.0
  schedule: linear
  hold: 0.3
  keep: last
  steps: 1400
  optimizer: soap
  warmup: 0.03
  ema: 0.995
summary: GLFS at a width that a CPU can train, by the paper's unpaired objective
results:
  compute: 1,400 steps in 10.8 minutes, in 1 process(es) on 1 CPU thread(s).
  validation: {psnr: 18.2969, ssim: 0.5336}
  scores:
    lom-tenth: {psnr: 21.05, ssim: 0.759}
    lol: {psnr: 18.73, ssim: 0.585}
    good_photos: {psnr: 18.52, ssim: 0.909}
  leaks:
    lol: {pictures: 15.0, twins: 14.0, psnr: 15.45, ssim: 0.584}
  weights: e14c28e674edd3e2
card: {data: 'LOL''s training pairs (Wei, Wang, Yang and Liu, BMVC 2018), broken up: the dark photos of
    half of the scenes, and the bright ones of the others. The last weights were kept, so no pair was
    trained on or chose the checkpoint.', terms: 'LOL states no licence, so treat these weights as for
    research. The code is Apache-2.0.', limits: 'An eighth of the paper''s width, with two blocks and
    no perceptual loss. It brightens noise and does not remove it. It has seen one data set''s indoor
    photos, and changes good photos too. A LOL score partly measures memory; LOM is another camera, never
    trained on.', license_name: research-only}
