"""The methods. Each is a choice of steps between the same first and last stages."""
