# zoo train swift-lowlight-finish data.root=DATA train.init=runs/swift-lowlight --out runs/swift-lowlight-finish
base: swift-lowlight
summary: Fast low-light restoration for real photos, which leaves good ones alone
data:
  parts:
    lol: {weight: 0.58, exposure: 0.7}
    bsds+dark: {weight: 0.19, night: 0.42, exposed: [0.45, 0.56]}
    nyu+dark: {weight: 0.18, night: 0.15, backlit: 0.1, exposed: [0.47, 0.56]}
    bsds+good: {weight: 0.035}
    nyu+good: {weight: 0.015}
augment: {reframe: 0.25}
train: {steps: 7500, lr: 1.6e-3, weight_decay: 0.05, seed: 2}
