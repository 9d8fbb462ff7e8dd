package findings

type Sweeps struct{}

func nodeLoss(*inspection)      {}
func zoneLoss(*inspection)      {}
func blockedDrains(*inspection) {}
