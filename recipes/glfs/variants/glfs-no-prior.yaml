base: glfs-base-vit
summary: "Table V: an RGB gain regressed directly"
model:
  field: {type: DirectGain}
  injection: {type: GainInjection, gain_channels: 3}
