ovenbird_test(preview_test LABEL unit LIBRARIES ovenbird_preview)
