# zoo reconstruct SCENE --images low --references high --out RUN
base: merid-finish
summary: Dark photos of a scene to a bright 3D model, by MERID, a Reflection Head and Gaussian splatting
scene:
  type: MeridGS
  head: ReflectionHead
  head_steps: 800
  references: 10
  pixels: 250000
  gaussians: 60000
  degree: 2
  losses:
    photometric: {type: Photometric, ssim: 0.2}
    depth: {type: L1, weight: 0.02, between: [[log_depth, log_point_depth]]}
  steps: 1800
  splatter: {type: AdamSplatter, densifier: LongestAxisSplit}
