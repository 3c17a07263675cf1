# zoo train swift-dehaze data.root=DATA --out runs/swift-dehaze
base: swift-lowlight
summary: Fast dehazing for real photos, which leaves clear ones alone
task: dehaze
model: {pivot: 0.85}
data:
  parts:
    lol: null
    bsds+dark: null
    nyu+dark: null
    nyu: {type: SyntheticHaze, weight: 0.54, density: [0.5, 1.8]}
    bsds: {type: SyntheticHaze, weight: 0.19, density: [0.2, 1.4], airlight: [0.78, 1], jpeg: 0.7}
    nyu+real: &real
      type: SyntheticHaze
      weight: 0.08
      density: [0.3, 1.5]
      airlight: [0.5, 0.85]
      tint: 0.04
      uneven: 0.4
      dim: 0.15
      noise: 0.012
      jpeg: 0.7
    bsds+real: {<<: *real, weight: 0.09}
    dense-haze: {type: PairedFolders, weight: 0.02}
    bsds+good: {weight: 0.05, darkest: 0}
    nyu+good: {weight: 0.03, darkest: 0}
augment: {crop: 48, scale: [0.6, 1.2], reframe: 0.3, colour: 0.05}
losses:
  ssim: {weight: 0.15}
train: {steps: 7500, batch: 16}
