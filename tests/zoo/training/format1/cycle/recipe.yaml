format: 1
requires: {common: restoration-zoo, glfs: restoration-zoo}
task: lowlight
name: glfs-unpaired
model:
  type: GLFS
  width: 1
  depth: 1
  heads: 1
  dropout: 0.0
  drop_path: 0.0
  tokenizer: {type: MultiScaleGaussianTokenizer}
  block:
    type: GSViTBlock
    attention: {type: GaussianBiasAttention}
    refinement: {type: GeometryRefinement}
  field: {type: GaussianIlluminationField}
  injection: {type: GainInjection}
data: {type: UnpairedFolders, apart: false}
augment:
  crop: 16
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
  procedure: {type: Cycle, width: 1, history: 2}
  batch: 1
  lr: 0.001
  betas: [0.8, 0.98]
  clip: 1.0
  schedule: linear
  hold: 0.3
  keep: last
  steps: 4
  optimizer: adam
  warmup: 0.03
  ema: 0.995
  checks: 2
summary: GLFS at a width that a CPU can train, by the paper's unpaired objective
results:
  compute: 2 steps in 0.0 minutes, in 1 process(es) on 2 CPU thread(s).
  validation: {}
  weights: 5f53a79dbb9eb9d8
