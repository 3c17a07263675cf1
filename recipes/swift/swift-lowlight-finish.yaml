# zoo train swift-lowlight-finish data.root=DATA train.init=runs/swift-lowlight --out runs/swift-lowlight-finish
base: swift-lowlight
data:
  parts:
    lol: {weight: 0.58}
    bsds+dark: {weight: 0.19, night: 0.42, exposed: [0.45, 0.56]}
    nyu+dark: {weight: 0.18, night: 0.15, backlit: 0.1, exposed: [0.47, 0.56]}
    bsds+good: {weight: 0.035}
    nyu+good: {weight: 0.015}
augment: {reframe: 0.06}
train: {steps: 9000, lr: 1.5e-3, seed: 1}
