# zoo train glfs-paper data.root=DIR --out runs/glfs-paper
summary: GLFS at the paper's size, with its unpaired objective and protocol
task: lowlight
model:
  type: GLFS
  width: 64
  depth: 4
  heads: 4
  dropout: 0.1
  drop_path: 0.1
  tokenizer: {type: MultiScaleGaussianTokenizer}
  block:
    type: GSViTBlock
    attention: {type: GaussianBiasAttention}
    refinement: {type: GeometryRefinement}
  field: {type: GaussianIlluminationField}
  injection: {type: GainInjection}
data: {type: UnpairedFolders}
augment: {resize: 286, crop: 256}
# Eq. 40. Each weight is the paper's outer weight times its inner one.
losses:
  adversarial: {type: Adversarial, weight: 1}
  cycle: {type: L1, weight: 10, between: &cycles [[input_cycle, input], [target_cycle, target]]}
  identity: {type: L1, weight: 5, between: [[input_identity, input], [target_identity, target]]}
  perceptual: {type: Perceptual, weight: 5, between: *cycles, network: vgg19.tv_in1k}
  ssim: {type: SSIM, weight: 1.5, between: *cycles}
  exposure: {type: Exposure, weight: 1, of: output, level: 0.55}
  dark_exposure: {type: Exposure, weight: 0.3, of: darkened, level: 0.2}
  spatial: {type: SpatialConsistency, weight: 1, between: [[output, input]]}
  colour: {type: ColourAngle, weight: 1, between: [[output, input]]}
  edge: {type: LuminanceEdge, weight: 1, between: [[output, input]]}
  cycle_edge: {type: LuminanceEdge, weight: 0.5, between: *cycles}
  smooth_output: {type: TotalVariation, weight: 0.005, of: output}
  smooth_illumination: {type: TotalVariation, weight: 1, of: illumination}
  smooth_opacity: {type: TotalVariation, weight: 0.5, of: opacity}
train:
  procedure: {type: Cycle, width: 64, history: 50}
  epochs: 100
  batch: 4
  lr: 2e-4
  betas: [0.5, 0.999]
  clip: 1
  schedule: linear
  hold: 0.5
  keep: last
