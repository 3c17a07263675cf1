# zoo reconstruct SCENE --recipe 3dgs --no-enhance --out RUN
base: swift-lowlight
summary: Plain 3D Gaussian splatting of the views as they come, with no correction of their light
scene:
  type: Splatting
  pixels: 250000
  gaussians: 60000
  degree: 3
  losses:
    photometric: {type: Photometric, ssim: 0.2}
  steps: 3000
  splatter: {type: AdamSplatter, densifier: CloneOrSplit, relight: 0, prune_fog: false}
