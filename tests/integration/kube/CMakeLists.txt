ovenbird_test(kube_integration_test LABEL integration ONE_PROCESS LIBRARIES ovenbird_kube)
target_compile_definitions(kube_integration_test
  PRIVATE OVENBIRD_CONTROL_PLANE="${PROJECT_SOURCE_DIR}/tests/support/control-plane")
