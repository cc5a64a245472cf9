hyperparameters:
  09:
    type: categorical
    choices: ['07', 08, 0o17, -.5, 'no', y, '1:30', '1e3', '1_0', '2024-01-31', é ü, '']
  other:
    type: categorical
    choices:
    - 1.0e-05
    - 1.0e+20
    - 8
    - null
    - true
    - !!python/tuple [64, 08]
  rate: {type: uniform_float, lower: 1.0e-07, upper: 1.0, log: true}
conditions:
- type: IN
  child: rate
  parent: 09
  values: [08, 'no']
