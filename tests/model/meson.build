# The reference, the generator and the driver, for any test that brings a store and a clock.
model = declare_dependency(
  link_with: static_library('model',
    'admin.c', 'describe.c', 'dice.c', 'driver.c', 'history.c', 'naive_draw.c', 'naive_filter.c', 'reads.c',
    'reference.c', 'writes.c',
    dependencies: engine),
  dependencies: engine)

test('model', executable('model_test', 'model_test.c', dependencies: [model, cmocka]),
  suite: 'model', timeout: 600)
test('concurrent', executable('concurrent_test', 'concurrent_test.c', dependencies: [engine, cmocka]),
  suite: ['model', 'threads'], timeout: 600)
