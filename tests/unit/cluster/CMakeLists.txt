ovenbird_test(cluster_test LABEL unit LIBRARIES ovenbird_cluster)
