ovenbird_test(kube_test LABEL unit LIBRARIES ovenbird_kube)
